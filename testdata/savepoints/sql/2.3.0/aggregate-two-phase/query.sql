-- before
SET 'parallelism.default' = '2';
SET 'table.exec.mini-batch.allow-latency' = '36500 d';
SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.size' = '100';
SET 'table.optimizer.agg-phase-strategy' = 'TWO_PHASE';
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `EXPR$1` BIGINT, `EXPR$2` BIGINT, `EXPR$3` BIGINT, `EXPR$4` DECIMAL(38, 4)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer,  MAX(amount), MIN(amount),  COUNT(DISTINCT item), SUM(price) FROM order_changes GROUP BY customer;

-- after
SET 'parallelism.default' = '2';
SET 'table.exec.mini-batch.allow-latency' = '36500 d';
SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.size' = '100';
SET 'table.optimizer.agg-phase-strategy' = 'TWO_PHASE';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `EXPR$1` DECIMAL(30, 4), `EXPR$2` BIGINT, `EXPR$3` BIGINT, `EXPR$4` BIGINT, `EXPR$5` DECIMAL(38, 4), `EXPR$6` VARCHAR(2147483647), `EXPR$7` BIGINT, `EXPR$8` DECIMAL(38, 4)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, MAX(discount), COUNT(DISTINCT coupon), MAX(amount), MIN(amount), SUM(discount), MIN(coupon), COUNT(DISTINCT item), SUM(price) FROM order_changes GROUP BY customer;
