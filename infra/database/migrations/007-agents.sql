create table agents (
  account_id text collate "C" not null references accounts on delete cascade,
  id text collate "C" not null,
  latest_revision integer not null default 0,
  published_revision integer,
  created_at timestamptz not null default now(),
  primary key (account_id, id)
);

create table agent_revisions (
  -- An agent can be deleted and made again, so only this id names a definition for good.
  id text collate "C" primary key,
  account_id text collate "C" not null,
  agent_id text collate "C" not null,
  revision integer not null,
  name text not null,
  definition text not null,
  -- Of the actions as they were reviewed, when the revision was last published.
  fingerprint text,
  published_at timestamptz,
  created_at timestamptz not null default now(),
  unique (account_id, agent_id, revision),
  foreign key (account_id, agent_id) references agents on delete cascade
);

-- The row with no tenant is the default for tenants that have none.
create table agent_assignments (
  account_id text collate "C" not null,
  agent_id text collate "C" not null,
  tenant_id text collate "C",
  access text not null check (access in ('off', 'all', 'list')),
  emails text[] not null,
  unique nulls not distinct (account_id, agent_id, tenant_id),
  foreign key (account_id, agent_id) references agents on delete cascade,
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on agent_assignments (account_id, tenant_id);

-- How to verify the host's own JWTs. A token names no account, so its issuer and audience must find one.
create table key_sets (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  issuer text collate "C" not null,
  audience text collate "C" not null,
  settings text not null,
  unique (issuer, audience)
);

-- A budget with no tenant or no user holds for each one that has none of its own.
create table token_budgets (
  account_id text collate "C" not null references accounts on delete cascade,
  scope text not null check (scope in ('account', 'tenant', 'user')),
  tenant_id text collate "C",
  user_hash text collate "C",
  period text not null check (period in ('day', 'month')),
  tokens bigint not null,
  unique nulls not distinct (account_id, tenant_id, user_hash, scope, period),
  foreign key (account_id, tenant_id) references tenants on delete cascade
);

-- Each model call is added to a row of its user, its tenant and its account, so that a budget sums few rows.
-- The owner is the user's hash, the tenant's id or the account's id.
create table token_usage (
  account_id text collate "C" not null references accounts on delete cascade,
  scope text not null,
  owner text collate "C" not null,
  day date not null,
  agent_id text collate "C" not null,
  tenant_id text collate "C",
  user_hash text collate "C",
  model_calls bigint not null,
  input_tokens bigint not null,
  cached_input_tokens bigint not null,
  output_tokens bigint not null,
  reasoning_tokens bigint not null,
  primary key (account_id, scope, owner, day, agent_id),
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on token_usage (account_id, tenant_id);
