-- before
SET 'parallelism.default' = '2';
CREATE TABLE coupon_orders (
  id INT, coupon STRING, customer INT, amount BIGINT
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE keyed_customers (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `amount` BIGINT, `id0` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT o.id,  o.amount, c.*
FROM coupon_orders o JOIN keyed_customers c ON o.customer = c.id;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE coupon_orders (
  id INT, coupon STRING, customer INT, amount BIGINT
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE keyed_customers (
  id INT, tier INT, name STRING, address ROW<city STRING, district STRING, zip INT>, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `coupon` VARCHAR(2147483647), `amount` BIGINT, `id0` INT, `tier` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT o.id, o.coupon, o.amount, c.*
FROM coupon_orders o JOIN keyed_customers c ON o.customer = c.id;
