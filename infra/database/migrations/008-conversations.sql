create table conversations (
  id text collate "C" primary key,
  account_id text collate "C" not null,
  tenant_id text collate "C" not null,
  user_hash text collate "C",
  email text,
  agent_id text collate "C" not null,
  title text,
  -- False for one that only carries a turn sent with "store": false.
  stored boolean not null default true,
  -- What the toolbox remembers between turns.
  memory text,
  created_at timestamptz not null default now(),
  updated_at timestamptz(3) not null default now(),
  foreign key (account_id, tenant_id) references tenants on delete cascade
);
create index on conversations (account_id, updated_at, id);
create index on conversations (account_id, tenant_id, updated_at, id);
create index on conversations (user_hash, updated_at, id) where user_hash is not null;

-- One turn. Its id is also its workflow's.
create table responses (
  id text collate "C" primary key,
  conversation_id text collate "C" not null references conversations on delete cascade,
  position integer not null,
  -- The response whose history this one continues.
  parent_id text collate "C",
  account_id text collate "C" not null,
  tenant_id text collate "C" not null,
  user_hash text collate "C",
  agent_id text collate "C" not null,
  revision integer not null,
  -- Keyed hashes: of the owner and the idempotency key; and of the owner and the body.
  dedupe_key text collate "C",
  request_hash text collate "C" not null,
  stored boolean not null,
  status text not null,
  -- Only the latest attempt at the current step may write.
  step integer not null default 0,
  attempt integer not null default 1,
  event_count integer not null,
  -- Sealed, and erased when the turn ends. Outcomes are those of the current step's calls.
  request text,
  state text,
  outcomes jsonb not null default '{}',
  -- What is kept: the user's input, the final response, and what later turns show the model.
  input text,
  result text,
  transcript text,
  -- The length of all transcripts from the first turn to this one.
  history_end bigint not null default 0,
  error_code text,
  input_tokens integer not null default 0,
  output_tokens integer not null default 0,
  feedback text check (feedback in ('up', 'down')),
  feedback_comment text,
  created_at timestamptz not null default now(),
  completed_at timestamptz,
  -- Of two turns that start at once, this refuses one.
  constraint one_turn_at_a_time unique (conversation_id, position)
);
create unique index on responses (dedupe_key) where dedupe_key is not null;
create index on responses (request_hash, id);
create index on responses (account_id, id);
create index on responses (created_at) where completed_at is null;
create index on responses (completed_at) where not stored and event_count > 0;
create index on responses (conversation_id) where feedback is not null;

-- A batch of events, one to a line. The last has the number events_end - 1.
create table response_events (
  response_id text collate "C" not null references responses on delete cascade,
  events_end integer not null,
  events text not null,
  primary key (response_id, events_end)
);

-- Calls that wait for the user's word. Answering one deletes it.
create table approvals (
  id text collate "C" primary key,
  conversation_id text collate "C" not null references conversations on delete cascade,
  -- Sealed.
  call text not null,
  expires_at timestamptz not null
);
create index on approvals (conversation_id);
create index on approvals (expires_at);
