-- before
SET 'parallelism.default' = '2';
CREATE TABLE orders (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE result0 (
  `customer` INT, `window_end` TIMESTAMP(3), `EXPR$2` BIGINT, `EXPR$3` BIGINT, `EXPR$4` BIGINT, `EXPR$5` DECIMAL(38, 4)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, window_end,  MAX(amount), MIN(amount),  COUNT(DISTINCT item), SUM(price) FROM TABLE(SESSION(TABLE orders PARTITION BY customer, DESCRIPTOR(ts), INTERVAL '9' SECOND)) GROUP BY customer, window_start, window_end;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE orders (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE result0 (
  `customer` INT, `window_end` TIMESTAMP(3), `EXPR$2` DECIMAL(30, 4), `EXPR$3` BIGINT, `EXPR$4` BIGINT, `EXPR$5` BIGINT, `EXPR$6` DECIMAL(38, 4), `EXPR$7` VARCHAR(2147483647), `EXPR$8` BIGINT, `EXPR$9` DECIMAL(38, 4)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, window_end, MAX(discount), COUNT(DISTINCT coupon), MAX(amount), MIN(amount), SUM(discount), MIN(coupon), COUNT(DISTINCT item), SUM(price) FROM TABLE(SESSION(TABLE orders PARTITION BY customer, DESCRIPTOR(ts), INTERVAL '9' SECOND)) GROUP BY customer, window_start, window_end;
