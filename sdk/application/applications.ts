import type { Connection, Method, RequestOptions } from '../connection.ts';
import type { Output, Request } from '../contracts/operations.ts';
import { declarationsOf, type ConfiguredTool } from './tool.ts';

type Saved = Request<'applications/save'>;

/** `tools` takes the same list as `createToolHandler`, or plain JSON Schema declarations. */
export interface ApplicationDeclaration extends Omit<Saved, 'tools'> {
  tools: readonly (ConfiguredTool | Saved['tools'][number])[];
}

export interface Applications {
  save(application: ApplicationDeclaration, options?: RequestOptions): Promise<Output<'applications/save'>>;
  list: Method<'applications/list'>;
  inspect: Method<'applications/inspect'>;
  delete: Method<'applications/delete'>;
}

export function applicationsOf(connection: Connection): Applications {
  return {
    save: (application, options) =>
      connection.request(
        'applications/save',
        { ...application, tools: declarationsOf(application.tools) },
        options,
      ),
    list: connection.method('applications/list'),
    inspect: connection.method('applications/inspect'),
    delete: connection.method('applications/delete'),
  };
}
