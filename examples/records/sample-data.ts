import type { Store } from './store.ts';

export function addSampleData({ database }: Store): void {
  database.exec(`
    insert or ignore into members values ('north', 'north-rep'), ('south', 'south-rep');
    insert or ignore into records values
      ('north', 'n1', 'Warehouse shelving', 'open', 1),
      ('north', 'n2', 'Fleet tyres', 'won', 1),
      ('south', 's1', 'Cold storage', 'open', 1);`);
}
