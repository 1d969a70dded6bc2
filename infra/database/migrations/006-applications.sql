create table applications (
  id text collate "C" primary key,
  account_id text collate "C" not null references accounts on delete cascade,
  name text collate "C" not null,
  endpoint text not null,
  -- Sealed.
  credential text not null,
  timeout_ms integer not null,
  protocol text not null,
  revision integer not null,
  updated_at timestamptz not null default now(),
  unique (account_id, name)
);

-- Never updated. A call is sent with the contract that its arguments were written for.
create table application_revisions (
  application_id text collate "C" not null references applications on delete cascade,
  revision integer not null,
  tools text not null,
  primary key (application_id, revision)
);

-- What a call in the ledger needs in order to be sent to an application.
create table application_calls (
  id text collate "C" primary key references calls on delete cascade,
  sequence bigint generated always as identity,
  conversation_id text collate "C" not null,
  operation_key text not null,
  side_effect_free boolean not null,
  -- Sealed, and erased at the end.
  end_user text,
  deadline_at timestamptz,
  callbacks integer not null default 0,
  -- JSON values, each followed by a comma.
  emitted text not null default ''
);
create index on application_calls (conversation_id);
