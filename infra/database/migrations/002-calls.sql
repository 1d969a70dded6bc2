-- The ledger of runs, tests, agents' calls and application calls, and so also their history.
create table calls (
  id text collate "C" primary key,
  account_id text collate "C" not null,
  tenant_id text collate "C",
  user_hash text collate "C",
  mode text not null,
  -- The implementation or application, the tool in it, and the version or draft revision.
  subject_id text collate "C" not null,
  tool text,
  version integer,
  -- The response whose turn made the call.
  parent_id text collate "C",
  -- A hash of the account, tenant, user and the caller's key; and one of what was asked.
  dedupe_key text collate "C",
  request_hash text,
  state text not null check (state in ('claimed', 'sent', 'done', 'unknown')),
  lease_id text,
  lease_expires_at timestamptz,
  input text,
  -- The method and masked URL of the first write.
  request text,
  error_code text,
  result text,
  output text,
  duration_ms real,
  started_at timestamptz not null default now()
);
create unique index on calls (dedupe_key) where dedupe_key is not null;
create index on calls (subject_id, id);
create index on calls (account_id, tenant_id, id);
create index on calls (parent_id) where parent_id is not null;
create index on calls (lease_expires_at) where state in ('claimed', 'sent');
create index on calls (account_id, id) where state = 'unknown';

-- A foreign key would make every run lock its tenant's row.
create function delete_calls_of_tenant() returns trigger language plpgsql as $$
begin
  delete from calls where account_id = old.account_id and tenant_id = old.id;
  return null;
end $$;
create trigger delete_calls after delete on tenants for each row execute function delete_calls_of_tenant();
