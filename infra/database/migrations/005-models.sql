-- An account's own provider, which takes the place of the platform's.
create table model_providers (
  account_id text collate "C" primary key references accounts on delete cascade,
  provider text not null,
  coder text not null,
  planner text not null,
  reviewer text not null,
  base_url text,
  sealed_key text
);
