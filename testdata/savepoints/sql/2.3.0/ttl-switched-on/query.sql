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
INSERT INTO result0
SELECT customer,  MAX(amount) FROM order_changes GROUP BY customer;

-- after
SET 'parallelism.default' = '2';
SET 'table.exec.state.ttl' = '36500 d';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `EXPR$1` BIGINT, `EXPR$2` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, COUNT(discount), MAX(amount) FROM order_changes GROUP BY customer;
