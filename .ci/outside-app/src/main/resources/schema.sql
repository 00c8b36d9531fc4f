create table sale (sku varchar(20));
