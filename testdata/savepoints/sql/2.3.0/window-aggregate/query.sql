-- before
SET 'parallelism.default' = '2';
SET 'table.optimizer.agg-phase-strategy' = 'ONE_PHASE';
CREATE TABLE orders (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE result0 (
  `customer` INT, `window_end` TIMESTAMP(3), `EXPR$2` BIGINT, `EXPR$3` BIGINT, `EXPR$4` BIGINT, `EXPR$5` BIGINT, `EXPR$6` DECIMAL(30, 4), `EXPR$7` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, window_end,  COUNT(*),  SUM(amount), AVG(amount),  COUNT(DISTINCT item), MAX(price),  SUM(amount) FILTER (WHERE amount > 15) FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY customer, window_start, window_end;

-- after
SET 'parallelism.default' = '2';
SET 'table.optimizer.agg-phase-strategy' = 'ONE_PHASE';
CREATE TABLE orders (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE result0 (
  `customer` INT, `window_end` TIMESTAMP(3), `EXPR$2` BIGINT, `EXPR$3` BIGINT, `EXPR$4` DECIMAL(38, 6), `EXPR$5` DECIMAL(38, 4), `EXPR$6` BIGINT, `EXPR$7` BIGINT, `EXPR$8` VARCHAR(2147483647), `EXPR$9` BIGINT, `EXPR$10` BIGINT, `EXPR$11` DECIMAL(30, 4), `EXPR$12` BIGINT, `EXPR$13` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, window_end, COUNT(discount), COUNT(*), AVG(discount), SUM(discount), SUM(amount), AVG(amount), MIN(coupon), COUNT(DISTINCT coupon), COUNT(DISTINCT item), MAX(price), SUM(amount) FILTER (WHERE discount > 1), SUM(amount) FILTER (WHERE amount > 15) FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY customer, window_start, window_end;
