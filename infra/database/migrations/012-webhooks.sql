create table webhook_endpoints (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  url text not null,
  events text[] not null,
  enabled boolean not null,
  -- Both are sealed. After a rotation the previous one signs too, for a while.
  secret text not null,
  previous_secret text,
  previous_until timestamptz,
  created_at timestamptz not null default now(),
  constraint one_endpoint_per_url unique (account_id, url)
);

-- Like the ids that the program makes: it sorts by the time it was made.
create function new_id(prefix text) returns text language sql volatile as $$
  select prefix || '_' || lpad(to_hex(floor(extract(epoch from clock_timestamp()) * 1000)::bigint), 12, '0')
    || right(replace(gen_random_uuid()::text, '-', ''), 20)
$$;

-- One event on its way to one endpoint. Its id is also its workflow's.
create table webhook_deliveries (
  id text collate "C" primary key default new_id('whd'),
  endpoint_id text collate "C" not null references webhook_endpoints on delete cascade,
  account_id text collate "C" not null,
  tenant_id text collate "C",
  user_hash text collate "C",
  event_id text collate "C" not null,
  type text not null,
  data text not null,
  occurred_at timestamptz not null default now(),
  status text not null default 'pending' check (status in ('pending', 'delivered', 'failed')),
  attempts jsonb not null default '[]',
  -- Null once it has ended.
  due_at timestamptz default now(),
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on webhook_deliveries (account_id, id);
create index on webhook_deliveries (endpoint_id, id);
create index on webhook_deliveries (account_id, tenant_id, user_hash);
create index on webhook_deliveries (due_at) where due_at is not null;

-- The command is a StartCommand of infra/temporal/outbox.ts.
create function order_webhook_delivery() returns trigger language plpgsql as $$
begin
  insert into outbox (id, workflow_id, command, due_at) values (new_id('out'), new.id, json_build_object(
    'start', 'webhookDelivery', 'workflowId', new.id, 'accountId', new.account_id, 'tenantId', new.tenant_id
  ), now());
  return null;
end $$;
create trigger order_delivery after insert on webhook_deliveries for each row execute function order_webhook_delivery();

-- A function, so that the statement that ends a turn can call it. With no endpoint it costs one index lookup.
create function emit_webhook(account text, tenant text, user_hash text, event_type text, data text)
returns void language plpgsql as $$
declare
  endpoint text;
  event text;
begin
  -- The lock passes over an endpoint that is being deleted, where the foreign key would fail the change.
  for endpoint in
    select id from webhook_endpoints
    where account_id = account collate "C" and enabled and event_type = any (events) for key share
  loop
    event := coalesce(event, new_id('evt'));
    insert into webhook_deliveries (endpoint_id, account_id, tenant_id, user_hash, event_id, type, data)
    values (endpoint, account, tenant, user_hash, event, event_type, data);
  end loop;
end $$;

-- Whether webhooks have been told that the grant's current token no longer works.
alter table oauth_grants add announced boolean not null default false;
