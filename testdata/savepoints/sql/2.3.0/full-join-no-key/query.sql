-- before
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE customer_changes (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `quantity` INT>>, `amount` BIGINT, `price` DECIMAL(30, 4), `ts` TIMESTAMP(3), `id0` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>, `ts0` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM order_changes o FULL JOIN customer_changes c ON o.customer = c.id;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE customer_changes (
  id INT, tier INT, name STRING, address ROW<city STRING, district STRING, zip INT>, ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `discount` DECIMAL(30, 4), `coupon` VARCHAR(2147483647), `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `fee` DECIMAL(30, 4), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `weight` DECIMAL(30, 4), `quantity` INT>>, `amount` BIGINT, `price` DECIMAL(30, 4), `ts` TIMESTAMP(3), `id0` INT, `tier` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>, `ts0` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM order_changes o FULL JOIN customer_changes c ON o.customer = c.id;
