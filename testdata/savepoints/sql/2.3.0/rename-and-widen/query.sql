-- before
SET 'parallelism.default' = '2';
CREATE TABLE retyped_orders (
  id INT, customer INT, item STRING, amount INT
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE keyed_customers (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `item` VARCHAR(2147483647), `amount` INT, `id0` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
CREATE TABLE result1 (
  `customer` INT, `EXPR$1` BIGINT, `EXPR$2` INT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM retyped_orders o LEFT JOIN keyed_customers c ON o.customer = c.id;
INSERT INTO result1
SELECT customer, COUNT(DISTINCT item), SUM(amount) FROM retyped_orders GROUP BY customer;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE retyped_orders (
  id INT, customer INT, article STRING, amount BIGINT
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE keyed_customers (
  id INT, tier INT, name STRING, address ROW<city STRING, district STRING, zip INT>, ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `article` VARCHAR(2147483647), `amount` BIGINT, `id0` INT, `tier` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
CREATE TABLE result1 (
  `customer` INT, `EXPR$1` BIGINT, `EXPR$2` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM retyped_orders o LEFT JOIN keyed_customers c ON o.customer = c.id;
INSERT INTO result1
SELECT customer, COUNT(DISTINCT article), SUM(amount) FROM retyped_orders GROUP BY customer;
