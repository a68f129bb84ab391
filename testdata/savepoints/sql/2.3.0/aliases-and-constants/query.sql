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
  `id` INT, `customer` INT, `a` VARCHAR(2147483647), `b` VARCHAR(2147483647), `EXPR$4` BIGINT, `EXPR$5` BIGINT, `id0` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM (
  SELECT id, customer, item AS a, ship.city AS b, 
    amount * 2,  amount * 3
  FROM order_changes) o
LEFT JOIN customer_changes c ON o.customer = c.id;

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
  `id` INT, `customer` INT, `a` VARCHAR(2147483647), `b` VARCHAR(2147483647), `again` VARCHAR(2147483647), `channel` CHAR(3), `EXPR$6` BIGINT, `EXPR$7` DECIMAL(31, 4), `EXPR$8` BIGINT, `id0` INT, `tier` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM (
  SELECT id, customer, ship.city AS a, item AS b, item AS again, 'web' AS channel,
    amount * 2, discount + 1, amount * 3
  FROM order_changes) o
LEFT JOIN customer_changes c ON o.customer = c.id;
