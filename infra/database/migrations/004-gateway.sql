-- Tokens from exchanges. The id is a keyed hash of the whole request, so a changed secret finds nothing.
create table access_tokens (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  tenant_id text collate "C",
  implementation_id text collate "C" not null references implementations on delete cascade,
  user_hash text collate "C",
  sealed text not null,
  expires_at timestamptz not null,
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on access_tokens (account_id, tenant_id, user_hash);
create index on access_tokens (implementation_id);
create index on access_tokens (expires_at);

-- A grant belongs to no version, so a rollback cannot bring back a dead one.
create table oauth_grants (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  tenant_id text collate "C",
  implementation_id text collate "C" not null references implementations on delete cascade,
  user_hash text collate "C",
  key text collate "C" not null,
  -- Null once the provider has refused the grant for good.
  sealed text,
  -- Of the access token.
  expires_at timestamptz,
  -- The API answered 401 at its last use, and there is no refresh token.
  refused boolean not null default false,
  -- Held by the one process that is refreshing.
  lease_until timestamptz,
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on oauth_grants (account_id, tenant_id, user_hash);
create index on oauth_grants (implementation_id);

-- The id is the hash of the link's token.
create table connect_links (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  tenant_id text collate "C",
  implementation_id text collate "C" not null references implementations on delete cascade,
  user_hash text collate "C",
  sealed text not null,
  expires_at timestamptz not null,
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on connect_links (account_id, tenant_id, user_hash);
create index on connect_links (implementation_id);
create index on connect_links (expires_at);
