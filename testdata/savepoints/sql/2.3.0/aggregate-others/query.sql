-- before
SET 'parallelism.default' = '2';
CREATE TABLE orders (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `EXPR$1` ARRAY<BIGINT>, `EXPR$2` VARCHAR(2147483647)
) WITH ('connector' = 'script');
CREATE TABLE result1 (
  `customer` INT, `EXPR$1` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer,  ARRAY_AGG(amount), LISTAGG(item, '/') FROM order_changes GROUP BY customer;
INSERT INTO result1
SELECT customer, COUNT(DISTINCT item) FROM orders GROUP BY customer;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE orders (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `EXPR$1` VARCHAR(2147483647), `EXPR$2` DECIMAL(38, 6), `EXPR$3` ARRAY<BIGINT>, `EXPR$4` VARCHAR(2147483647)
) WITH ('connector' = 'script');
CREATE TABLE result1 (
  `customer` INT, `EXPR$1` BIGINT, `EXPR$2` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT customer, LISTAGG(coupon, ';'), AVG(discount), ARRAY_AGG(amount), LISTAGG(item, '/') FROM order_changes GROUP BY customer;
INSERT INTO result1
SELECT customer, COUNT(DISTINCT item), COUNT(DISTINCT item) FILTER (WHERE discount > 0) FROM orders GROUP BY customer;
