import { pageBuild } from '../widget/ui/page-build.ts';

export default pageBuild(import.meta.dirname);
