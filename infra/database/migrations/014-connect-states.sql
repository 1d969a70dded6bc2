-- The `state` of each sign-in whose code has been sent to the provider.
alter table connect_links add spent_states text[] not null default '{}';
