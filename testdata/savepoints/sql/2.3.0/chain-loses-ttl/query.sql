-- before
SET 'parallelism.default' = '2';
SET 'table.exec.state.ttl' = '36500 d';
CREATE TABLE orders (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE customers (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'append');
CREATE TABLE customer_changes (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `most` BIGINT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT m.*, c.name,  fourth.address FROM (
  SELECT customer,  MAX(amount) AS most FROM orders GROUP BY customer) m
JOIN customer_changes c ON m.customer = c.id
JOIN customers fourth ON fourth.id = 4;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE orders (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE customers (
  id INT, tier INT, name STRING, address ROW<city STRING, district STRING, zip INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'append');
CREATE TABLE customer_changes (
  id INT, tier INT, name STRING, address ROW<city STRING, district STRING, zip INT>, ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `customer` INT, `discounts` BIGINT, `most` BIGINT, `name` VARCHAR(2147483647), `tier` INT, `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT m.*, c.name, c.tier, fourth.address FROM (
  SELECT customer, COUNT(discount) AS discounts, MAX(amount) AS most FROM orders GROUP BY customer) m
JOIN customer_changes c ON m.customer = c.id
JOIN customers fourth ON fourth.id = 4;
