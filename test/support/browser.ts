import { chromium } from 'playwright-core';
import which from 'which';

export function launchBrowser(args: string[] = []) {
  return chromium.launch({
    executablePath: which.sync('chromium'),
    args: ['--disable-gpu', '--disable-quic', ...args],
  });
}
