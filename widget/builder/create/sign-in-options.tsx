import type { VNode } from 'preact';
import type { AuthOptions, Inspection } from '../../../sdk/contracts/operations/openapi.ts';
import { Disclosure } from '../../ui/data.tsx';
import { SelectField } from '../../ui/form.tsx';
import { useBuilder } from '../context.ts';

interface SignInProps {
  schemes: Inspection['securitySchemes'];
  auth: AuthOptions;
  onAuth(auth: AuthOptions): void;
}

/** Only the choices that this description leaves open. */
export function SignInOptions({ schemes, auth, onAuth }: SignInProps): VNode | null {
  const { isShared } = useBuilder();
  const offered = schemes.filter(({ name }) => name === (auth.scheme ?? name)).flatMap(({ flows }) => flows);
  const flows = {
    ...(offered.includes('authorizationCode') && { authorizationCode: 'Sign in with an account' }),
    ...(offered.includes('clientCredentials') && { clientCredentials: 'Client ID and secret' }),
    ...(offered.length > 0 && { token: 'Paste a token' }),
    ...(isShared && schemes.length > 0 && { delegated: "The signed-in user's own token" }),
  };
  const choice = (field: keyof AuthOptions, label: string, options: Record<string, string>): VNode => (
    <SelectField<string>
      label={label}
      options={options}
      value={auth[field] ?? ''}
      onValue={(value) => onAuth({ ...auth, [field]: value || undefined })}
    />
  );
  const hasFlows = Object.keys(flows).length > 0;
  if (schemes.length < 2 && !hasFlows) return null;
  return (
    <Disclosure summary="Sign-in options">
      <div class="columns">
        {schemes.length > 1 &&
          choice('scheme', 'Method', {
            '': 'Automatic',
            ...Object.fromEntries(schemes.map(({ name }) => [name, name])),
          })}
        {hasFlows && choice('flow', 'Access', { '': 'Automatic', ...flows })}
        {flows.authorizationCode &&
          choice('per', 'Who signs in', { '': 'One account for everyone', user: 'Each user' })}
        {offered.length > 0 &&
          choice('clientAuthentication', 'Client secret goes in', {
            '': 'A Basic header',
            body: 'The request body',
          })}
      </div>
    </Disclosure>
  );
}
