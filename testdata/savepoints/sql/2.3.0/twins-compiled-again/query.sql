-- before
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `EXPR$1` BIGINT
) WITH ('connector' = 'script');
CREATE TABLE result1 (
  `customer` INT, `EXPR$1` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer,  SUM(amount) FROM order_changes WHERE amount > 15 GROUP BY customer;
INSERT INTO result1
SELECT customer,  SUM(amount) FROM order_changes WHERE amount <= 25 GROUP BY customer;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `EXPR$1` BIGINT, `EXPR$2` BIGINT
) WITH ('connector' = 'script');
CREATE TABLE result1 (
  `customer` INT, `EXPR$1` BIGINT, `EXPR$2` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, COUNT(discount), SUM(amount) FROM order_changes WHERE amount > 15 GROUP BY customer;
INSERT INTO result1
SELECT customer, COUNT(coupon), SUM(amount) FROM order_changes WHERE amount <= 25 GROUP BY customer;
