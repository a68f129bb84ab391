-- before
SET 'parallelism.default' = '2';
CREATE TABLE lots (
  id INT, customer INT, lot ROW<price DECIMAL(30, 4), amount INT>
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE customer_changes (
  id INT,  name STRING, address ROW<city STRING,  zip INT>, ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `lot` ROW<`price` DECIMAL(30, 4), `amount` INT>, `id0` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM (
  SELECT id, customer, lot FROM lots) o
JOIN customer_changes c ON o.customer = c.id;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE lots (
  id INT, customer INT, lot ROW<price DECIMAL(30, 4), amount INT>
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE customer_changes (
  id INT, tier INT, name STRING, address ROW<city STRING, district STRING, zip INT>, ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'customers', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `lot` ROW<`price` DECIMAL(30, 4), `amount` BIGINT>, `id0` INT, `tier` INT, `name` VARCHAR(2147483647), `address` ROW<`city` VARCHAR(2147483647), `district` VARCHAR(2147483647), `zip` INT>, `ts` TIMESTAMP(3)
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM (
  SELECT id, customer, CAST(lot AS ROW<price DECIMAL(30, 4), amount BIGINT>) AS lot FROM lots) o
JOIN customer_changes c ON o.customer = c.id;
