-- before
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `dearest` DECIMAL(30, 4), `prices` BIGINT, `EXPR$3` BIGINT, `EXPR$4` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, MAX(price) AS dearest, COUNT(DISTINCT price) AS prices, MIN(amount),  COUNT(DISTINCT item) FROM order_changes GROUP BY customer;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `EXPR$1` BIGINT, `EXPR$2` BIGINT, `EXPR$3` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer,  MIN(amount), COUNT(*), COUNT(DISTINCT item) FROM order_changes GROUP BY customer;
