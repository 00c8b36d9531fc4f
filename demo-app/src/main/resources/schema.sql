-- "fence" is the fencing token of the last lock holder that wrote the row.
create table if not exists demo_stock (
  sku   varchar(100) primary key,
  units int not null,
  fence bigint default 0 not null
);

create table if not exists demo_order (
  id    uuid primary key,
  sku   varchar(100) not null,
  buyer varchar(100) not null
);

create table if not exists demo_account (
  id      varchar(100) primary key,
  balance bigint not null,
  fence   bigint default 0 not null
);

create table if not exists demo_report (
  made_at timestamp with time zone not null,
  made_by varchar(100) not null,
  orders  bigint not null
);

insert into demo_stock (sku, units)
select 'kettle', 100 where not exists (select 1 from demo_stock where sku = 'kettle');

insert into demo_account (id, balance)
select id, 1000 from (values ('alice'), ('bob')) as seed (id)
where id not in (select id from demo_account);
