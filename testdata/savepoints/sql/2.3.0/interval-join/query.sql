-- before
SET 'parallelism.default' = '2';
CREATE TABLE orders (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'append');
CREATE TABLE customers (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'append');
CREATE TABLE result0 (
  `id` INT, `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `quantity` INT>>, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT o.id,  o.item, o.ship, o.lines,  c.name, c.address
FROM orders o FULL JOIN customers c
ON o.customer = c.id AND c.ts BETWEEN o.ts - INTERVAL '6' SECOND AND o.ts + INTERVAL '6' SECOND;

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
CREATE TABLE result0 (
  `id` INT, `discount` DECIMAL(30, 4), `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `fee` DECIMAL(30, 4), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `weight` DECIMAL(30, 4), `quantity` INT>>, `tier` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT o.id, o.discount, o.item, o.ship, o.lines, c.tier, c.name, c.address
FROM orders o FULL JOIN customers c
ON o.customer = c.id AND c.ts BETWEEN o.ts - INTERVAL '6' SECOND AND o.ts + INTERVAL '6' SECOND;
