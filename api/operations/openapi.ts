import { importApi, inspectApi } from '../../activities/implementations/import.ts';
import type { openapiOperations } from '../../sdk/contracts/operations/openapi.ts';
import type { Handlers } from '../handlers.ts';

export const openapiHandlers: Handlers<typeof openapiOperations> = {
  'authoring/inspect': inspectApi,
  'authoring/import': importApi,
};
