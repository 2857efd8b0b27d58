-- Fills a table with @rows rows, then indexes, groups and rewrites it.
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, details TEXT);
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < @rows)
INSERT INTO orders
SELECT n, printf('customer-%d', n * 7919 % 5003),
       json_object('item', hex(n % 211), 'sizes', json_array(n % 7, n % 11, n % 13))
FROM numbers;
CREATE INDEX by_customer ON orders (customer);
UPDATE orders SET details = json_set(details, '$.note', upper(replace(customer, '-', ' no. ')));
SELECT count(*), sum(length(items))
FROM (SELECT group_concat(json_extract(details, '$.item')) AS items FROM orders GROUP BY customer);
SELECT sum(value), max(json_extract(details, '$.note')) FROM orders, json_each(details, '$.sizes');
