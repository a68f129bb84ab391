-- before
SET 'parallelism.default' = '2';
SET 'table.exec.state.ttl' = '36500 d';
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE keyed_orders (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `quantity` INT>>, `amount` BIGINT, `price` DECIMAL(30, 4), `ts` TIMESTAMP(3), PRIMARY KEY (customer) NOT ENFORCED
) WITH ('connector' = 'script');
CREATE TABLE result1 (
  `id` INT, `customer` INT, `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `quantity` INT>>, `amount` BIGINT, `price` DECIMAL(30, 4), `ts` TIMESTAMP(3), PRIMARY KEY (customer) NOT ENFORCED
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM order_changes
ON CONFLICT DO DEDUPLICATE;
INSERT INTO result1
SELECT * FROM keyed_orders
ON CONFLICT DO DEDUPLICATE;

-- after
SET 'parallelism.default' = '2';
SET 'table.exec.state.ttl' = '36500 d';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE keyed_orders (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3), PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `discount` DECIMAL(30, 4), `coupon` VARCHAR(2147483647), `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `fee` DECIMAL(30, 4), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `weight` DECIMAL(30, 4), `quantity` INT>>, `amount` BIGINT, `price` DECIMAL(30, 4), `ts` TIMESTAMP(3), PRIMARY KEY (customer) NOT ENFORCED
) WITH ('connector' = 'script');
CREATE TABLE result1 (
  `id` INT, `customer` INT, `discount` DECIMAL(30, 4), `coupon` VARCHAR(2147483647), `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `fee` DECIMAL(30, 4), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `weight` DECIMAL(30, 4), `quantity` INT>>, `amount` BIGINT, `price` DECIMAL(30, 4), `ts` TIMESTAMP(3), PRIMARY KEY (customer) NOT ENFORCED
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM order_changes
ON CONFLICT DO DEDUPLICATE;
INSERT INTO result1
SELECT * FROM keyed_orders
ON CONFLICT DO DEDUPLICATE;
