-- before
SET 'parallelism.default' = '2';
SET 'table.exec.state.ttl' = '36500 d';
CREATE TABLE orders (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE result0 (
  `customer` INT, `item` VARCHAR(2147483647), `total` BIGINT, `extremes` ROW<`EXPR$0` BIGINT, `EXPR$1` INT>, `n` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY total DESC) AS n FROM (
  SELECT customer, item,  COUNT(*) AS total,
    ROW(MAX(amount),  MIN(id)) AS extremes
  FROM orders GROUP BY customer, item)) WHERE n <= 2;

-- after
SET 'parallelism.default' = '2';
SET 'table.exec.state.ttl' = '36500 d';
CREATE TABLE orders (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE result0 (
  `customer` INT, `item` VARCHAR(2147483647), `discounts` BIGINT, `total` BIGINT, `extremes` ROW<`EXPR$0` BIGINT, `EXPR$1` DECIMAL(30, 4), `EXPR$2` INT>, `n` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY total DESC) AS n FROM (
  SELECT customer, item, COUNT(discount) AS discounts, COUNT(*) AS total,
    ROW(MAX(amount), MAX(discount), MIN(id)) AS extremes
  FROM orders GROUP BY customer, item)) WHERE n <= 2;
