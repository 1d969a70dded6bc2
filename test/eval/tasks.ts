import { htmlTasks } from './html-tasks.ts';
import { openApiTasks } from './openapi-tasks.ts';
import { proseTasks } from './prose-tasks.ts';

export const tasks = [...proseTasks, ...htmlTasks, ...openApiTasks];
