-- before
SET 'parallelism.default' = '2';
CREATE TABLE reshaped_orders (
  id INT, item STRING,  amount BIGINT, PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'upsert');
CREATE TABLE result0 (
  `id` INT, `item` VARCHAR(2147483647), `amount` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM reshaped_orders;

-- after
SET 'parallelism.default' = '2';
CREATE TABLE reshaped_orders (
  id INT,  coupon STRING, amount BIGINT, PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'script', 'events' = 'orders', 'changes' = 'upsert');
CREATE TABLE result0 (
  `id` INT, `coupon` VARCHAR(2147483647), `amount` BIGINT
) WITH ('connector' = 'script');
INSERT INTO result0
SELECT * FROM reshaped_orders;
