-- before
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `item` VARCHAR(2147483647), `item0` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `zip` INT>
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT a.id,  b.item,  a.item, b.ship
FROM order_changes a RIGHT JOIN order_changes b ON a.customer = b.customer AND a.id < b.id;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `discount` DECIMAL(30, 4), `item` VARCHAR(2147483647), `discount0` DECIMAL(30, 4), `item0` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `fee` DECIMAL(30, 4), `zip` INT>
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT a.id, a.discount, b.item, b.discount, a.item, b.ship
FROM order_changes a RIGHT JOIN order_changes b ON a.customer = b.customer AND a.id < b.id;
