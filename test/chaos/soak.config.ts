import config from '../../vitest.config.ts';

export default { test: { ...config.test, include: ['test/chaos/soak.ts'] } };
