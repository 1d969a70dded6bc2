import { randomUUID } from 'node:crypto';
import { DatabaseSync, type SQLInputValue } from 'node:sqlite';

const SCHEMA = `
  create table if not exists members (company text, user text, primary key (company, user));
  create table if not exists records (company text, id text, title text, status text, version integer, primary key (company, id));
  create table if not exists proposals (id text primary key, company text, user text, recordId text, version integer, status text);
  create table if not exists receipts (operationKey text primary key, proposalId text unique, recordId text, version integer);
  create table if not exists reports (id text primary key, company text, counts text);`;

export interface Member {
  company: string;
  user: string;
}

export interface StoredRecord {
  id: string;
  title: string;
  status: string;
  version: number;
}

export interface Proposal {
  proposalId: string;
  recordId: string;
  status: string;
}

export interface Receipt {
  recordId: string;
  version: number;
}

/** The application's own data. Every query is held to the member's company. */
export class Store {
  readonly database: DatabaseSync;

  constructor(path: string) {
    this.database = new DatabaseSync(path);
    this.database.exec(SCHEMA);
  }

  #get<Row>(statement: string, ...values: SQLInputValue[]): Row | undefined {
    return this.database.prepare(statement).get(...values) as Row | undefined;
  }

  isMember({ company, user }: Member): boolean {
    return !!this.#get('select 1 from members where company = ? and user = ?', company, user);
  }

  list({ company }: Member): StoredRecord[] {
    const statement = this.database.prepare(
      'select id, title, status, version from records where company = ?',
    );
    return statement.all(company) as unknown as StoredRecord[];
  }

  /** Changes no record. It notes the version that the user is about to review. */
  propose({ company, user }: Member, recordId: string, status: string): Proposal {
    const proposal = this.#get<Proposal>(
      `insert into proposals select ?, company, ?, id, version, ? from records where company = ? and id = ?
       returning id as proposalId, recordId, status`,
      randomUUID(),
      user,
      status,
      company,
      recordId,
    );
    if (!proposal) throw new Error(`There is no record ${recordId}.`);
    return proposal;
  }

  /** The change and its receipt commit together, so a repeat finds the receipt and changes nothing. */
  save(member: Member, proposal: Proposal, operationKey: string): Receipt {
    this.database.exec('begin immediate');
    try {
      const receipt = this.#saveOnce(member, proposal, operationKey);
      this.database.exec('commit');
      return receipt;
    } catch (error) {
      this.database.exec('rollback');
      throw error;
    }
  }

  #saveOnce(
    { company, user }: Member,
    { proposalId, recordId, status }: Proposal,
    operationKey: string,
  ): Receipt {
    const proposed = this.#get<{ version: number }>(
      'select version from proposals where id = ? and company = ? and user = ? and recordId = ? and status = ?',
      proposalId,
      company,
      user,
      recordId,
      status,
    );
    if (!proposed) throw new Error('You have made no such proposal.');
    const earlier = this.#get<Receipt>(
      'select recordId, version from receipts where operationKey = ? or proposalId = ?',
      operationKey,
      proposalId,
    );
    if (earlier) return earlier;

    const receipt = this.#get<Receipt>(
      `update records set status = ?, version = version + 1 where company = ? and id = ? and version = ?
       returning id as recordId, version`,
      status,
      company,
      recordId,
      proposed.version,
    );
    if (!receipt) throw new Error('The record has changed since this proposal. Read it and propose again.');
    this.#get(
      'insert into receipts values (?, ?, ?, ?)',
      operationKey,
      proposalId,
      recordId,
      receipt.version,
    );
    return receipt;
  }

  queueReport({ company }: Member, id: string): void {
    this.#get('insert or ignore into reports (id, company) values (?, ?)', id, company);
  }

  /** The application's background job, which no turn waits for. */
  writeReports(): void {
    this.database.exec(`
      update reports set counts = (
        select json_group_object(status, total)
        from (select status, count(*) as total from records where company = reports.company group by status)
      ) where counts is null`);
  }

  /** Null until the job has run. */
  readReport({ company }: Member, id: string): Record<string, number> | null {
    const report = this.#get<{ counts: string | null }>(
      'select counts from reports where company = ? and id = ?',
      company,
      id,
    );
    if (!report) throw new Error('There is no such report.');
    return JSON.parse(report.counts ?? 'null');
  }
}
