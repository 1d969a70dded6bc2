import type { Connection, Method } from './connection.ts';
import type { OperationName } from './contracts/operations.ts';
import { Session } from './session.ts';
import { loadTools, type ToolSet, type ToolSetOptions } from './tool-set.ts';

type Bound<Name extends OperationName> = Method<Name, 'extensionKey'>;
type Opener<Name extends OperationName> = (...args: Parameters<Bound<Name>>) => Promise<Session>;

/** Operations that have the extension's key filled in. */
class ExtensionScope {
  readonly key: string;
  protected readonly connection: Connection;

  constructor(connection: Connection, key: string) {
    this.connection = connection;
    this.key = key;
  }

  protected method<Name extends OperationName>(name: Name): Bound<Name> {
    return this.connection.method(name, { extensionKey: this.key } as never) as unknown as Bound<Name>;
  }
}

/** From an artifact to a published version. It needs a management key. */
export class Authoring extends ExtensionScope {
  readonly context = this.method('authoring/context');
  readonly create: Opener<'authoring/create'> = async (...args) =>
    new Session(this.connection, await this.method('authoring/create')(...args));
  readonly resume: Opener<'authoring/resume'> = async (...args) =>
    new Session(this.connection, await this.method('authoring/resume')(...args));
  readonly submit = this.method('authoring/submit');
  readonly inspect = this.method('authoring/inspect');
  readonly import = this.method('authoring/import');

  readonly draft = this.method('draft');
  readonly setup = this.method('setup');
  readonly setupLink = this.method('setup-link');
  readonly replaceSecret = this.method('replace-secret');
  readonly test = this.method('test');
  readonly acknowledgePreview = this.method('acknowledge-preview');
  readonly testConnection = this.method('test-connection');

  readonly publish = this.method('publish');
  readonly versions = this.method('versions');
  readonly version = this.method('versions/get');
  readonly rollback = this.method('rollback');
  readonly disable = this.method('disable');
  readonly enable = this.method('enable');
  readonly delete = this.method('delete');
  readonly executions = this.method('executions');
}

/** One extension point: what `tenon.use(key)` gives. */
export class Extension extends ExtensionScope {
  readonly list = this.method('list');
  readonly get = this.method('get');
  readonly run = this.method('run');
  readonly builderToken = this.method('builder-token');
  readonly authoring = new Authoring(this.connection, this.key);

  /** A tenant's published tools, ready for OpenAI, Anthropic or the Vercel AI SDK. Load them for each turn. */
  tools(options: ToolSetOptions = {}): Promise<ToolSet> {
    return loadTools(this.connection, this.key, options);
  }

  /** A tenant's connections to the account's shared implementations. */
  readonly connections = {
    list: this.method('connections/list'),
    setup: this.method('connections/setup'),
    delete: this.method('connections/delete'),
  };

  /** OAuth grants: the tenant's own, and under `users` those of its end users. */
  readonly oauth = {
    status: this.method('oauth/status'),
    connectLink: this.method('oauth/connect-link'),
    disconnect: this.method('oauth/disconnect'),
    users: {
      status: this.method('oauth/users/status'),
      connectLink: this.method('oauth/users/connect-link'),
      disconnect: this.method('oauth/users/disconnect'),
    },
  };
}
