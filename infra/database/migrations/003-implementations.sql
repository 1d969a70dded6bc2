-- One row is an implementation's draft. With no tenant, it is shared.
create table implementations (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  tenant_id text collate "C",
  extension_key text collate "C" not null,
  name text not null,
  revision integer not null,
  artifact_id text collate "C" not null,
  -- Config, sealed secrets and the permissions that were approved.
  setup text not null,
  -- The current published version.
  version integer,
  -- Counts publications and rollbacks.
  releases integer not null default 0,
  disabled boolean not null default false,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  foreign key (account_id, tenant_id) references tenants on delete cascade,
  foreign key (account_id, extension_key) references extensions on delete cascade
);
create index on implementations (account_id, tenant_id, extension_key);

-- Never updated, so every process may cache them.
create table artifacts (
  id text collate "C" primary key,
  implementation_id text collate "C" not null references implementations on delete cascade,
  body text not null
);
create index on artifacts (implementation_id);

create table versions (
  implementation_id text collate "C" not null references implementations on delete cascade,
  version integer not null,
  artifact_id text collate "C" not null,
  setup text not null,
  published_at timestamptz not null default now(),
  primary key (implementation_id, version)
);

-- A tenant's own setup for a shared implementation.
create table connections (
  implementation_id text collate "C" not null references implementations on delete cascade,
  account_id text collate "C" not null,
  tenant_id text collate "C" not null,
  revision integer not null,
  setup text not null,
  primary key (implementation_id, tenant_id),
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on connections (account_id, tenant_id);

-- A test or a publication: what a caller waits for while its workflow runs.
create table draft_jobs (
  id text collate "C" primary key,
  -- Taken under the draft's lock, so it is the order in which they started.
  position bigint generated always as identity,
  implementation_id text collate "C" not null references implementations on delete cascade,
  revision integer not null,
  -- Null for a publication.
  resource text,
  status text not null check (status in ('queued', 'running', 'passed', 'failed', 'previewed')),
  -- Sealed, and erased at the end.
  request text,
  -- The reply, or the refusal that takes its place.
  reply text,
  error text,
  started_at timestamptz not null default now(),
  ended_at timestamptz
);
create index on draft_jobs (implementation_id, revision, resource, position);
create index on draft_jobs (started_at) where ended_at is null;
