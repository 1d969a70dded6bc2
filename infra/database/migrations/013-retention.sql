-- The end user that a record is about, or who acted.
alter table audit_records add user_hash text collate "C";
create index on audit_records (user_hash, id) where user_hash is not null;

-- A call whose turn is not kept stays in the ledger as the fact that it was made, with none of its content.
-- Triggers do the erasing, so that it also holds for a call that ends after its turn has gone.
alter table calls add erased boolean not null default false;

create function erase_call() returns trigger language plpgsql as $$
begin
  new.input := null;
  new.output := null;
  new.request := substring(new.request from '^\S+ \w+://[^/?#]+');
  if new.result is not null then
    new.result := json_strip_nulls(json_build_object(
      'ok', new.error_code is null, 'durationMs', coalesce(new.duration_ms, 0), 'logs', json_build_array(),
      'httpCalls', substring(new.result from '"httpCalls" ?: ?(\d+)')::integer,
      'error', case when new.error_code is not null then json_build_object(
        'code', new.error_code, 'message', 'The details of this call were not kept.',
        'source', coalesce(substring(new.result from '"source" ?: ?"(\w+)"'), 'platform')
      ) end
    ));
  end if;
  return new;
end $$;
create trigger erase before update on calls
  for each row when (new.erased and new.state in ('done', 'unknown')) execute function erase_call();

create function erase_emitted() returns trigger language plpgsql as $$
begin
  update application_calls set emitted = '', end_user = null where id = new.id;
  return null;
end $$;
create trigger erase_emitted after update on calls
  for each row when (new.erased and new.state in ('done', 'unknown') and new.mode = 'application')
  execute function erase_emitted();

create function erase_calls_of_responses() returns trigger language plpgsql as $$
begin
  update calls set erased = true where parent_id = any (array(select id from deleted)) and not erased;
  return null;
end $$;
create trigger erase_calls after delete on responses referencing old table as deleted
  for each statement execute function erase_calls_of_responses();
