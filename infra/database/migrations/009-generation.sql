create table authoring_sessions (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  tenant_id text collate "C",
  extension_key text collate "C" not null,
  mode text not null,
  revision integer not null default 0,
  implementation_id text collate "C" references implementations on delete set null,
  messages text not null default '[]',
  documentation text not null,
  sources text not null default '[]',
  validation text,
  plan text,
  models text,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on authoring_sessions (account_id, tenant_id);
create index on authoring_sessions (implementation_id);

create table generation_turns (
  id text collate "C" primary key,
  session_id text collate "C" not null references authoring_sessions on delete cascade,
  status text not null default 'running' check (status in ('running', 'completed', 'failed', 'cancelled')),
  -- A JSON string, since a text column cannot hold every character.
  message text not null,
  -- Erased at the end.
  request text,
  error text,
  started_at timestamptz not null default now()
);
create index on generation_turns (session_id, started_at);
create unique index on generation_turns (session_id) where status = 'running';

-- A row appears when its stage starts. What the stage produced is kept until the turn ends.
create table generation_steps (
  turn_id text collate "C" not null references generation_turns on delete cascade,
  stage text not null,
  repair boolean not null,
  position bigint generated always as identity,
  verdict text,
  product text,
  fault text,
  started_at timestamptz not null default now(),
  primary key (turn_id, stage, repair)
);
