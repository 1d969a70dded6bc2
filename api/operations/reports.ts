import { listAuditLog } from '../../activities/reports/audit-log.ts';
import { listCalls, readCall, readCallPayload, settleCall } from '../../activities/reports/calls.ts';
import { listAllImplementations, listTenantsWithCounts } from '../../activities/reports/catalogue.ts';
import { readOverview, readProgress } from '../../activities/reports/overview.ts';
import type { reportOperations } from '../../sdk/contracts/operations/reports.ts';
import type { Handlers } from '../handlers.ts';

export const reportHandlers: Handlers<typeof reportOperations> = {
  'reports/overview': readOverview,
  'reports/progress': readProgress,
  'reports/tenants': listTenantsWithCounts,
  'reports/implementations': listAllImplementations,
  'reports/calls': listCalls,
  'reports/call': readCall,
  'reports/call-payload': readCallPayload,
  'calls/settle': settleCall,
  'reports/audit': listAuditLog,
};
