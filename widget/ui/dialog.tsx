import { X } from 'lucide-preact';
import { createPortal, type ComponentChildren, type VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, type ButtonProps } from './button.tsx';
import { Form, Submit } from './form.tsx';

interface DialogProps {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

function Modal({ title, onClose, children }: DialogProps): VNode {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current!;
    dialog.showModal();
    dialog.querySelector<HTMLElement>('input, select, textarea')?.focus();
    // Closing, unlike removing, gives the focus back to what had it.
    return () => dialog.close();
  }, []);
  return (
    <dialog ref={element} class="dialog" aria-labelledby={titleId} onClose={onClose}>
      <div class="stack">
        <div class="row">
          <h2 id={titleId} class="grow">
            {title}
          </h2>
          <Button variant="quiet" size="small" icon={X} label="Close" onClick={onClose} />
        </div>
        {children}
      </div>
    </dialog>
  );
}

/** A modal that is open for as long as it is rendered. It sits at the root, outside its opener's form or table. */
export function Dialog(props: DialogProps): VNode {
  const anchor = useRef<HTMLElement>(null);
  const [root, setRoot] = useState<Node>();
  useLayoutEffect(() => setRoot(anchor.current!.getRootNode()), []);
  return (
    <span ref={anchor} hidden>
      {root && createPortal(<Modal {...props} />, root instanceof ShadowRoot ? root : document.body)}
    </span>
  );
}

export interface DialogButtonProps extends Omit<ButtonProps, 'children' | 'onClick'> {
  /** The button's text. */
  text?: string;
  title: string;
  children(close: () => void): ComponentChildren;
}

export function DialogButton({ text, title, children, ...button }: DialogButtonProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)}>
        {text}
      </Button>
      {isOpen && (
        <Dialog title={title} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

export interface FormButtonProps extends Omit<DialogButtonProps, 'children'> {
  /** The text of the dialog's own button, where it differs. */
  submit?: string;
  onSubmit(values: Record<string, string>): unknown;
  /** Fields, or only a sentence to confirm. */
  children: ComponentChildren;
}

/** A button that opens a form, which closes once `onSubmit` succeeds. */
export function FormButton({ submit, onSubmit, children, ...button }: FormButtonProps): VNode {
  return (
    <DialogButton {...button}>
      {(close) => (
        <Form
          onSubmit={async (values) => {
            await onSubmit(values);
            close();
          }}
        >
          {children}
          <Submit
            variant={button.variant === 'danger' ? 'danger' : 'primary'}
            beside={<Button onClick={close}>Cancel</Button>}
          >
            {submit ?? button.text}
          </Submit>
        </Form>
      )}
    </DialogButton>
  );
}
