-- Calls, summed by day in UTC, so that the overview never reads the whole ledger. The row with no tenant is the account's.
create table call_totals (
  account_id text collate "C" not null references accounts on delete cascade,
  tenant_id text collate "C",
  day date not null,
  calls bigint not null,
  errors bigint not null,
  duration_ms double precision not null,
  -- How many calls fell into each class of duration.
  durations jsonb not null,
  unique nulls not distinct (account_id, tenant_id, day),
  foreign key (account_id, tenant_id) references tenants on delete cascade
);

-- Its one row holds the id of the last call that is in the totals.
create table call_totals_position (call_id text collate "C" not null);
insert into call_totals_position values ('');

-- What an operator found out about a call whose outcome was unknown.
create table settlements (
  call_id text collate "C" primary key references calls on delete cascade,
  took_effect boolean not null,
  note text,
  actor_id text collate "C" not null,
  settled_at timestamptz not null default now()
);

-- Partial, so that a successful run with no end user writes to neither.
create index on calls (account_id, id, error_code) where error_code is not null;
create index on calls (user_hash, id) where user_hash is not null;

create index on conversations (account_id, email) where email is not null;
create index on responses (conversation_id) where status = 'failed';
