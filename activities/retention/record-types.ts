/** One type of record in an export. Columns are named, so that no secret is exported by being added to a table. */
export interface RecordType {
  type: string;
  /** A table or a subquery, with `account_id` and `tenant_id`. */
  from: string;
  /** Columns that order the rows, and tell them apart within a tenant. `id` if omitted. */
  key?: string[];
  columns: string;
  /** Columns that hold JSON text. Of `setup`, only the config is exported. */
  json?: string;
  /** Whether its rows have a `user_hash`, and so are also in a user's export. */
  ofUser?: boolean;
  /** Whether one row can hold megabytes. */
  bulky?: boolean;
}

export const recordTypes: RecordType[] = [
  {
    type: 'tenant',
    from: '(select *, id as tenant_id from tenants)',
    columns: 'id name domain authId createdAt',
  },
  {
    type: 'key',
    from: '(select * from tokens where expires_at is null)',
    columns: 'id kind name createdAt revokedAt',
  },
  {
    type: 'implementation',
    from: '(select i.*, a.body as artifact from implementations i join artifacts a on a.id = i.artifact_id)',
    columns: 'id extensionKey name revision version disabled createdAt updatedAt',
    json: 'artifact setup',
    bulky: true,
  },
  {
    type: 'version',
    from: `(select v.*, i.account_id, i.tenant_id, a.body as artifact from versions v
      join implementations i on i.id = v.implementation_id join artifacts a on a.id = v.artifact_id)`,
    key: ['implementationId', 'version'],
    columns: 'implementationId version publishedAt',
    json: 'artifact setup',
    bulky: true,
  },
  {
    type: 'connection',
    from: 'connections',
    key: ['implementationId'],
    columns: 'implementationId',
    json: 'setup',
  },
  {
    type: 'test',
    from: `(select j.*, i.account_id, i.tenant_id from draft_jobs j
      join implementations i on i.id = j.implementation_id where j.resource is not null)`,
    columns: 'id implementationId revision resource status startedAt',
    json: 'reply error',
    bulky: true,
  },
  {
    type: 'authoring-session',
    from: 'authoring_sessions',
    columns: 'id extensionKey mode implementationId createdAt updatedAt',
    json: 'messages documentation sources plan',
    bulky: true,
  },
  { type: 'agent-access', from: 'agent_assignments', key: ['agentId'], columns: 'agentId access emails' },
  {
    type: 'conversation',
    from: 'conversations',
    columns: 'id agentId email title stored createdAt updatedAt',
    ofUser: true,
  },
  {
    type: 'turn',
    from: '(select *, case when stored then result end as response from responses)',
    columns:
      'id conversationId position status errorCode inputTokens outputTokens feedback feedbackComment createdAt',
    json: 'input response',
    ofUser: true,
    bulky: true,
  },
  {
    type: 'call',
    from: `(select c.*, c.parent_id as response_id, '[' || rtrim(a.emitted, ',') || ']' as emitted, s.took_effect, s.note
      from calls c left join application_calls a using (id) left join settlements s on s.call_id = c.id)`,
    columns: 'id mode subjectId tool version responseId state request errorCode tookEffect note startedAt',
    json: 'input output result emitted',
    ofUser: true,
    bulky: true,
  },
  { type: 'oauth-grant', from: 'oauth_grants', columns: 'implementationId key expiresAt', ofUser: true },
  {
    type: 'budget',
    from: `(select *, coalesce(user_hash, '') as owner from token_budgets)`,
    key: ['scope', 'owner', 'period'],
    columns: 'scope period tokens',
    ofUser: true,
  },
  {
    type: 'usage',
    from: '(select *, day::text as date from token_usage)',
    key: ['scope', 'owner', 'date', 'agentId'],
    columns: 'scope date agentId modelCalls inputTokens cachedInputTokens outputTokens reasoningTokens',
    ofUser: true,
  },
  {
    type: 'call-total',
    from: '(select *, day::text as date from call_totals)',
    key: ['date'],
    columns: 'date calls errors durationMs',
  },
  {
    type: 'webhook-delivery',
    from: 'webhook_deliveries',
    columns: 'id eventId type status occurredAt',
    json: 'data',
    ofUser: true,
  },
  {
    type: 'audit-record',
    // Each page of an export adds a record, so one that listed those would never end.
    from: `(select * from audit_records where action not like '%.exported')`,
    columns: 'id action subjectId actorKind actorId createdAt',
    json: 'details',
    ofUser: true,
  },
];
