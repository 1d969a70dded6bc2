-- better-auth owns the first four tables. It calls them user, session, account and verification.
create table people (
  id text collate "C" primary key,
  name text not null,
  email text not null unique,
  email_verified boolean not null,
  image text,
  created_at timestamptz not null,
  updated_at timestamptz not null
);

create table sign_in_sessions (
  id text collate "C" primary key,
  user_id text collate "C" not null references people on delete cascade,
  token text not null unique,
  ip_address text,
  user_agent text,
  expires_at timestamptz not null,
  created_at timestamptz not null,
  updated_at timestamptz not null
);
create index on sign_in_sessions (user_id);

create table sign_in_methods (
  id text collate "C" primary key,
  user_id text collate "C" not null references people on delete cascade,
  provider_id text not null,
  account_id text not null,
  password text,
  access_token text,
  refresh_token text,
  id_token text,
  access_token_expires_at timestamptz,
  refresh_token_expires_at timestamptz,
  scope text,
  created_at timestamptz not null,
  updated_at timestamptz not null,
  unique (provider_id, account_id)
);
create index on sign_in_methods (user_id);

create table sign_in_challenges (
  id text collate "C" primary key,
  identifier text not null,
  value text not null,
  expires_at timestamptz not null,
  created_at timestamptz not null,
  updated_at timestamptz not null
);
create index on sign_in_challenges (identifier);

create table members (
  account_id text collate "C" not null references accounts on delete cascade,
  person_id text collate "C" not null references people on delete cascade,
  role text not null,
  created_at timestamptz not null default now(),
  primary key (account_id, person_id)
);
create index on members (person_id);

create table invitations (
  id text collate "C" primary key,
  hash text collate "C" not null unique,
  account_id text collate "C" not null references accounts on delete cascade,
  -- Null in the link that makes an account's first owner.
  email text,
  role text not null,
  -- Whether whoever holds the link is known to own the address that they sign up with.
  proves_email boolean not null,
  expires_at timestamptz not null,
  unique (account_id, email)
);
