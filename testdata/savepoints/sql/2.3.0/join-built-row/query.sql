-- before
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE keyed_customers (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `built` ROW<`EXPR$0` VARCHAR(2147483647), `EXPR$1` DECIMAL(30, 4)>, `converted` ROW<`town` VARCHAR(2147483647), `code` BIGINT>, `id0` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM (
  SELECT id, customer, ROW(item,  price) AS built,
    CAST(ship AS ROW<town STRING,  code BIGINT>) AS converted
  FROM order_changes) o
JOIN keyed_customers c ON o.customer = c.id;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE keyed_customers (
  id INT, tier INT, name STRING, address ROW<city STRING, district STRING, zip INT>, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `built` ROW<`EXPR$0` VARCHAR(2147483647), `EXPR$1` DECIMAL(30, 4), `EXPR$2` DECIMAL(30, 4)>, `converted` ROW<`town` VARCHAR(2147483647), `fee` DECIMAL(31, 4), `code` BIGINT>, `id0` INT, `tier` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM (
  SELECT id, customer, ROW(item, discount, price) AS built,
    CAST(ship AS ROW<town STRING, fee DECIMAL(31, 4), code BIGINT>) AS converted
  FROM order_changes) o
JOIN keyed_customers c ON o.customer = c.id;
