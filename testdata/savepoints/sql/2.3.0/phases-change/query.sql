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
  `customer` INT, `window_end` TIMESTAMP(3), `EXPR$2` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, window_end,  SUM(amount) FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND)) GROUP BY customer, window_start, window_end;

-- after
SET 'parallelism.default' = '2';
SET 'table.optimizer.agg-phase-strategy' = 'TWO_PHASE';
CREATE TABLE orders (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE result0 (
  `customer` INT, `window_end` TIMESTAMP(3), `EXPR$2` BIGINT, `EXPR$3` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, window_end, COUNT(discount), SUM(amount) FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND)) GROUP BY customer, window_start, window_end;
