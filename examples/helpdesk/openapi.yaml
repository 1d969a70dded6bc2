openapi: 3.1.0
info:
  title: Helpdesk
  version: '1.0'
  description: A small ticket tracker, which "tenon demo" runs on your own machine.
servers:
  - url: https://helpdesk.example.test/v1
security:
  - apiKey: []
paths:
  /tickets:
    get:
      operationId: listTickets
      summary: List tickets
      tags: [tickets]
      parameters:
        - name: status
          in: query
          description: Only tickets in this state.
          schema: { $ref: '#/components/schemas/Status' }
      responses:
        '200':
          description: The tickets, oldest first.
          content:
            application/json:
              schema:
                type: object
                properties:
                  tickets: { type: array, items: { $ref: '#/components/schemas/Ticket' } }
    post:
      operationId: createTicket
      summary: Open a ticket
      tags: [tickets]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/Ticket' }
      responses:
        '201':
          description: The new ticket.
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Ticket' }
  /tickets/{id}/close:
    post:
      operationId: closeTicket
      summary: Close a ticket
      tags: [tickets]
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
      responses:
        '200':
          description: The closed ticket.
          content:
            application/json:
              schema: { $ref: '#/components/schemas/Ticket' }
components:
  securitySchemes:
    apiKey: { type: apiKey, in: header, name: X-Api-Key }
  schemas:
    Status: { type: string, enum: [open, closed] }
    Ticket:
      type: object
      required: [id, subject, status]
      properties:
        id: { type: integer, readOnly: true }
        subject: { type: string, minLength: 1, examples: [A test ticket] }
        status: { $ref: '#/components/schemas/Status', readOnly: true }
