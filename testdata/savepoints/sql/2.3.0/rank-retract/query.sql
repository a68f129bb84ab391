-- before
SET 'parallelism.default' = '2';
SET 'table.exec.state.ttl' = '36500 d';
CREATE TABLE order_changes (
  id INT, customer INT,  item STRING,
  ship ROW<city STRING,  zip INT>,
  lines ARRAY<ROW<sku STRING,  quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `quantity` INT>>, `amount` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT id, customer,  item, ship, lines, amount FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY amount DESC) AS n FROM order_changes) WHERE n <= 2;

-- after
SET 'parallelism.default' = '2';
SET 'table.exec.state.ttl' = '36500 d';
CREATE TABLE order_changes (
  id INT, customer INT, discount DECIMAL(30, 4), coupon STRING, item STRING,
  ship ROW<city STRING, fee DECIMAL(30, 4), zip INT>,
  lines ARRAY<ROW<sku STRING, weight DECIMAL(30, 4), quantity INT>>,
  amount BIGINT, price DECIMAL(30, 4), ts TIMESTAMP(3)
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'retract');
CREATE TABLE result0 (
  `id` INT, `customer` INT, `discount` DECIMAL(30, 4), `item` VARCHAR(2147483647), `ship` ROW<`city` VARCHAR(2147483647), `fee` DECIMAL(30, 4), `zip` INT>, `lines` ARRAY<ROW<`sku` VARCHAR(2147483647), `weight` DECIMAL(30, 4), `quantity` INT>>, `amount` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT id, customer, discount, item, ship, lines, amount FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY amount DESC) AS n FROM order_changes) WHERE n <= 2;
