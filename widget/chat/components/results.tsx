import type { VNode } from 'preact';
import type { Card, ConnectLink, LookupOutcome } from '../../../sdk/contracts/turn-context.ts';
import { useChat } from '../context.ts';
import { linkTo } from '../links.ts';
import { fill } from '../strings/language.ts';
import { Icon } from './icon.tsx';

function CardRow({ card }: { card: Card }): VNode {
  const { imageOrigins = [] } = useChat().options;
  const link = linkTo(card.url);
  const image = URL.parse(card.image_url ?? '');
  const mayLoad =
    image && [location.origin, ...imageOrigins].some((origin) => URL.parse(origin)?.origin === image.origin);
  const title = <bdi>{card.title}</bdi>;
  return (
    <li class="row">
      {mayLoad && <img src={image.href} alt="" loading="lazy" referrerpolicy="no-referrer" />}
      <div class="grow">
        <b>{link ? <a {...link}>{title}</a> : title}</b>
        {[card.subtitle, card.description].map(
          (text) =>
            text && (
              <small>
                <bdi>{text}</bdi>
              </small>
            ),
        )}
        {card.fields.length > 0 && (
          <dl class="facts">
            {card.fields.map(({ label, value }) => (
              <div>
                <dt>{label}</dt>
                <dd dir="auto">{value}</dd>
              </div>
            ))}
          </dl>
        )}
      </div>
      {link && <Icon name="next" />}
    </li>
  );
}

export function Cards({ cards }: { cards: Card[] }): VNode | null {
  return cards.length > 0 ? (
    <ul class="box cards">
      {cards.map((card) => (
        <CardRow card={card} />
      ))}
    </ul>
  ) : null;
}

/** What a failed turn had found. It claims "no matches", or a total, only when the total is known. */
export function LookupEvidence({ outcome }: { outcome: LookupOutcome }): VNode {
  const { strings } = useChat();
  const count = outcome.total_count_known
    ? fill(outcome.total_count ? strings.matches : strings.noMatches, outcome.total_count!)
    : fill(strings.someMatches, outcome.returned_count);
  return (
    <>
      <small>{outcome.current_filters_confirmed ? count : `${strings.earlierResults} · ${count}`}</small>
      <Cards cards={outcome.cards} />
    </>
  );
}

export function Connect({ link }: { link: ConnectLink }): VNode {
  const { strings } = useChat();
  return (
    <div class="box">
      <div class="row">
        <Icon name="plug" tone="badge" />
        <div class="grow">
          <b>
            <bdi>{link.label}</bdi>
          </b>
          <small>{strings.connectNeeded}</small>
        </div>
        <a class="button primary" {...linkTo(link.url)} target="_blank">
          {strings.connect}
        </a>
      </div>
    </div>
  );
}
