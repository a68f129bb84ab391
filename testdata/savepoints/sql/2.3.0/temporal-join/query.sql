-- before
SET 'parallelism.default' = '2';
CREATE TABLE orders (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE customer_versions (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED, WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `zip` INT>, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT o.id,  o.item, o.ship,  c.name, c.address
FROM orders o LEFT JOIN customer_versions FOR SYSTEM_TIME AS OF o.ts c ON o.customer = c.id;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE orders (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE customer_versions (
  id INT, tier INT, name STRING, address ROW<city STRING, district STRING, zip INT>, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED, WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `discount` DECIMAL(30, 4), `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `fee` DECIMAL(30, 4), `zip` INT>, `tier` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT o.id, o.discount, o.item, o.ship, c.tier, c.name, c.address
FROM orders o LEFT JOIN customer_versions FOR SYSTEM_TIME AS OF o.ts c ON o.customer = c.id;
