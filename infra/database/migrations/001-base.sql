create table outbox (
  id text collate "C" primary key,
  workflow_id text collate "C" not null,
  command text not null,
  due_at timestamptz not null default now() + interval '2 seconds'
);
create index on outbox (workflow_id);

-- The workflows that each worker runs an activity of, as it last reported them.
create table workers (
  id text collate "C" primary key,
  workflow_ids text[] collate "C" not null,
  seen_at timestamptz not null
);

create table data_keys (
  id integer generated always as identity primary key,
  wrapped text not null,
  created_at timestamptz not null default now()
);

create table accounts (
  id text collate "C" primary key,
  name text not null,
  plan text not null default 'own-model',
  active boolean not null default true,
  created_at timestamptz not null default now()
);

create table tenants (
  account_id text collate "C" not null references accounts on delete cascade,
  id text collate "C" not null,
  name text,
  domain text,
  auth_id text,
  created_at timestamptz not null default now(),
  primary key (account_id, id),
  unique (account_id, domain),
  unique (account_id, auth_id)
);

-- Access keys and short-lived tokens. Only their hashes are stored.
create table tokens (
  id text collate "C" primary key,
  hash text collate "C" not null unique,
  kind text not null,
  account_id text collate "C" not null references accounts on delete cascade,
  tenant_id text collate "C",
  name text,
  scope text not null default '{}',
  created_at timestamptz not null default now(),
  expires_at timestamptz,
  revoked_at timestamptz,
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on tokens (account_id, tenant_id);
create index on tokens (expires_at) where expires_at is not null;

create table audit_records (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  tenant_id text collate "C",
  actor_kind text not null,
  actor_id text not null,
  action text not null,
  subject_id text collate "C" not null,
  details text not null,
  created_at timestamptz not null default now(),
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on audit_records (account_id, id);
create index on audit_records (account_id, tenant_id, id);

create table extensions (
  account_id text collate "C" not null references accounts on delete cascade,
  key text collate "C" not null,
  definition text not null,
  constraints text not null,
  created_at timestamptz not null default now(),
  primary key (account_id, key)
);
